<?xml version="1.0" encoding="UTF-8"?>
<StatementBatch xmlns="urn:example:statements">
<Sender>ST_042</Sender>
<Statement currency="EUR">
 <StatementHeader><StatementID>000101</StatementID><StatementType>Delivery</StatementType><PurposeCoded>Original</PurposeCoded><IssueDate>2027-02-01</IssueDate><Buyer>Kiln &amp; Crate</Buyer></StatementHeader>
 <StatementDetail><DeliveryIdentification><BuyerLineItemNumber>1</BuyerLineItemNumber></DeliveryIdentification><Description>Pallet wrap</Description><Amount>120.50</Amount></StatementDetail>
 <StatementDetail><DeliveryIdentification><BuyerLineItemNumber>2</BuyerLineItemNumber></DeliveryIdentification><Description>Crème base</Description><Amount>79.50</Amount></StatementDetail>
 <StatementSummary><TotalAmount>200.00</TotalAmount></StatementSummary>
</Statement>
<Statement currency="EUR">
 <StatementHeader><StatementID>000103</StatementID><StatementType>Delivery</StatementType><PurposeCoded>Original</PurposeCoded><IssueDate>2027-02-30</IssueDate><Buyer>Northgate Tools</Buyer></StatementHeader>
 <StatementDetail><DeliveryIdentification><BuyerLineItemNumber>1</BuyerLineItemNumber></DeliveryIdentification><Description>Hex bolt</Description><Amount>15.00</Amount></StatementDetail>
 <StatementSummary><TotalAmount>15.00</TotalAmount></StatementSummary>
</Statement>
<Statement currency="GBP">
 <StatementHeader><StatementID>000102</StatementID><StatementType>Delivery</StatementType><PurposeCoded>Original</PurposeCoded><IssueDate>2027-02-01</IssueDate><Buyer>Northgate Tools</Buyer></StatementHeader>
 <StatementDetail><DeliveryIdentification><BuyerLineItemNumber>1</BuyerLineItemNumber></DeliveryIdentification><Description>Hex bolt</Description><Amount>15.00</Amount></StatementDetail>
 <StatementSummary><TotalAmount>15.00</TotalAmount></StatementSummary>
</Statement>
<Trailer><Count>3</Count><Total>230.00</Total></Trailer>
</StatementBatch>
