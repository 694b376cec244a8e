<?xml version="1.0" encoding="UTF-8"?>
<StatementBatch xmlns="urn:example:statements">
<Sender>ST_042</Sender>
<Statement currency="GBP">
 <StatementHeader><StatementID>000102</StatementID><StatementType>Delivery</StatementType><PurposeCoded>Original</PurposeCoded><IssueDate>2027-02-01</IssueDate><Buyer>Northgate Tools</Buyer></StatementHeader>
 <StatementDetail><DeliveryIdentification><BuyerLineItemNumber>1</BuyerLineItemNumber></DeliveryIdentification><Description>Hex bolt</Description><Amount>15.00</Amount></StatementDetail>
